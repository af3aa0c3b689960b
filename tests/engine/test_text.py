import pickle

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
