"""Short recipes that reproduce published results."""
