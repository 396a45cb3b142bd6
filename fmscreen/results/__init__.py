"""What screening finds, as typed records, and their saved forms."""
