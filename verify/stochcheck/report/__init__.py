"""Results to text, pages and files for papers."""
