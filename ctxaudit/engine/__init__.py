"""Makes remedies on a trace, and gives the changed calls, their bill and their risk."""
