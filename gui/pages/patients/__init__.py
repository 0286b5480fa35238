"""Finding and registering patients, and their tests."""
