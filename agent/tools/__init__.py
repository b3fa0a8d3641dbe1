"""What the model may call. Each tool is one argument model and one permission tier."""
