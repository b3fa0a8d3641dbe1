"""What a red CI run gets: a diagnosis first, then the cheapest right answer."""
