"""What every part of the engine may use: text, dates, progress, files and archives."""
