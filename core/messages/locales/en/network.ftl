download-failed = The part of keyheat that does this could not be downloaded. Check the network connection and try again.
