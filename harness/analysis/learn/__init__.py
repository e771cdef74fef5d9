"""What earlier runs teach a manager: extracting it, its files, and putting it in prompts."""
