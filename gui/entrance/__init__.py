"""What stands before the pages: the first start, signing in, and the locked screen."""
