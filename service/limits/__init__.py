"""What one address may use: work, memory and connections."""
