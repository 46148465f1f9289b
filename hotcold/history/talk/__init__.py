"""Reading what people and assistants say."""
