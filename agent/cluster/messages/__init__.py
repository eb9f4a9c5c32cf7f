"""What events and logs say: reading.py makes a Message, and timeline.py says which still hold."""
