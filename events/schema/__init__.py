"""What an event is: its types in each format, the cards, and the hash chain. No I/O."""
