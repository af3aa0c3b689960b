import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit.trace import common_length, store, text

TEXTS = st.text(st.characters(), max_size=400)


@given(st.lists(TEXTS, max_size=20))
def test_stored_text_comes_back_from_memory_from_disk_and_from_a_pickle(texts):
    limit, text.IN_MEMORY_BYTES = text.IN_MEMORY_BYTES, 1000
    try:
        stored = [store(each * 3) for each in texts]
    finally:
        text.IN_MEMORY_BYTES = limit
    copies = pickle.loads(pickle.dumps(stored))
    assert list(map(str, stored)) == list(map(str, copies)) == [each * 3 for each in texts]


@given(TEXTS, TEXTS, TEXTS)
def test_common_length_is_where_two_texts_part(shared, mine, theirs):
    assert common_length(f"{shared}a{mine}", f"{shared}b{theirs}") == len(shared)


@given(st.lists(TEXTS, max_size=20))
def test_a_store_holds_texts_up_to_its_room_and_gives_all_of_them_back(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "HELD_BYTES", 1000)
        kept = list(map(text.TextStore().keep, texts))
    assert list(map(str, kept)) == texts
    assert sum(len(t) for t in kept if isinstance(t, str) and len(t) > text.SHORT_TEXT) < 1000
