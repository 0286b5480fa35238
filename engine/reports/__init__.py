"""What a report says, as data. The window and the PDF draw it."""
