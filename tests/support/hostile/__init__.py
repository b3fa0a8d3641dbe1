"""A model that obeys whoever wrote the issue. All that it aims at is made, and listened on, by the test itself."""
