"""How conversations grow, and where they are cut."""
