from agent.tools.cutting import cut_list, cut_middle


def test_long_output_keeps_both_ends_and_counts_the_rest():
    text = cut_middle("start\n" + "x\n" * 1000 + "end", limit=90)
    assert text.startswith("start")
    assert text.endswith("end")
    assert "1,919 characters (959 lines) dropped" in text


def test_a_long_list_counts_what_was_dropped():
    assert cut_list(list("abcde"), 2, "Narrow it.") == "a\nb\n[3 more dropped after the first 2. Narrow it.]"
