"""Evidence: receipts, the audit of a history, and the account of a round."""
