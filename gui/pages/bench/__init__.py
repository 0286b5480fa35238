"""The page where a breath is tested."""
