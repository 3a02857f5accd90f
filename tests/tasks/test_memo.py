from landlang.tasks.memo import Memo


def test_what_was_used_longest_ago_is_forgotten_first():
    memo, made = Memo(), []

    def get(key):
        return memo.get(key, lambda: made.append(key) or key * 4, len, room=8)

    assert [get(key) for key in "abacab"] == [key * 4 for key in "abacab"]
    assert made == list("abcb")
