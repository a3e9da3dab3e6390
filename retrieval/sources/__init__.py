"""Each source says what to fetch for a subject or a question; the library decides when."""
