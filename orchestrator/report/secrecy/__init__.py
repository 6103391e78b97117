"""The parts of redaction: which values are secret, the forms that they take, and finding those in text."""
