"""`volready verify`: real trials of storage classes. The only package that makes claims."""
