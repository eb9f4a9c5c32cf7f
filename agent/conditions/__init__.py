"""What an agent reports of its node, both ways: findings to conditions and an annotation, and back."""
