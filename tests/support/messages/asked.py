class Asked(dict):
    """A request's body, with what a script needs to tell where in a run it is."""

    @property
    def model(self):
        return self["model"]

    @property
    def turn(self):
        """How many replies this conversation already has."""
        return sum(message["role"] == "assistant" for message in self["messages"])

    @property
    def tools(self):
        return [tool["name"] for tool in self.get("tools", [])]

    @property
    def system(self):
        return text_of(self.get("system", ""))

    @property
    def first(self):
        """The text that opened the conversation."""
        return text_of(self["messages"][0]["content"])

    @property
    def last(self):
        """The text of the last message, tool results included."""
        return text_of(self["messages"][-1]["content"])

    @property
    def results(self):
        """The tool results in the last message."""
        return [block for block in blocks_of(self["messages"][-1]["content"]) if block["type"] == "tool_result"]

    @property
    def called(self):
        """The names of the tools called so far, in order."""
        return [b["name"] for m in self["messages"] for b in blocks_of(m["content"]) if b["type"] == "tool_use"]


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content):
    blocks = [block for block in blocks_of(content) if block["type"] in ("text", "tool_result")]
    return "\n".join(b["text"] if b["type"] == "text" else text_of(b.get("content", "")) for b in blocks)
