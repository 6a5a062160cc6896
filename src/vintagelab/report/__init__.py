"""Tables in; figures and one HTML file out. No statistics."""
