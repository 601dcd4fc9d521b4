"""One rule per operator: what it checks, which kernel it calls and what memory it needs."""
