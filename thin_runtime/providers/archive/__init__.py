"""Reading tar and zip archives, and unpacking them without harm to what lies outside the target."""
