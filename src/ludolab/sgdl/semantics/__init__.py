"""What a rule tree means: names resolved, types checked, helpers expanded. Nothing here is native."""
