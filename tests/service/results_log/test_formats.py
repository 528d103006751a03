"""The tree, its tiles and its notes, held against the standards and against `tlog-scales`."""

from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tlog_scales import tiles as theirs
from tlog_scales.tlog import ConsistencyProof, InclusionProof

from service.results_log import merkle
from service.results_log.notes import WITNESS, Checkpoint, Note, Proof, SigningKey, VerifierKey
from service.results_log.tiles import Edge, Tile, Tree, from_bundle, to_bundle

LARGEST = 256 * 256 + 300
LEAVES = [merkle.leaf_hash(b"%d" % number) for number in range(LARGEST)]
SIZES = st.integers(1, 40) | st.integers(250, 800) | st.integers(LARGEST - 310, LARGEST)

KEY = "war.example/log+1ccbc903+AQOhB7/zzhC+HXDdGOdLwJln5NYwm6UNXx3chmQSVTG4"
NOTE = (
    "war.example/log\n5\n80PddOLmxb2pLL5EvIPOr4+oyPFmVuhazIITWmAyVtc=\n\n— war.example/log "
    "HMvJA2EAGc6EYUEY0H9C5/rkRyTEgvp3GQbDIszueNhkyqzm97MN3lmaBEmzK3Ufqw87lgPx3gkPCMK4ohVYV3PgrwU=\n"
)


def by_the_rfc(leaves):
    if len(leaves) < 2:
        return leaves[0] if leaves else sha256().digest()
    split = max(2**power for power in range(20) if 2**power < len(leaves))
    return sha256(b"\x01" + by_the_rfc(leaves[:split]) + by_the_rfc(leaves[split:])).digest()


@pytest.fixture(scope="module")
def tree():
    edge, tiles = Edge(), {}
    for start, end in [(0, 1), (1, 255), (255, 256), (256, 1000), (1000, LARGEST)]:
        edge, filled = edge.grown(b"".join(LEAVES[start:end]))
        tiles |= {tile.root: tile.hashes for tile in filled}
        assert (edge.size, edge.root) == (end, by_the_rfc(LEAVES[:end]))
    return Tree(edge, tiles.__getitem__)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 7, 255, 256, 257, 512, 65535, 65536, 65537])
def test_the_tree_has_the_root_of_rfc_6962_at_every_earlier_size(tree, size):
    assert tree.root(range(size)) == tree.edge_at(size).root == by_the_rfc(LEAVES[:size])
    assert tree.edge_at(size).grown(b"".join(LEAVES[size:]))[0] == tree.edge


@given(SIZES, st.data())
def test_another_implementation_accepts_the_proofs(tree, size, data):
    index, root = data.draw(st.integers(0, size - 1)), tree.root(range(size))
    proof = list(map(tree.root, merkle.inclusion_path(index, size)))
    InclusionProof(index, size, proof).check(LEAVES[index], root)
    old, entry = index + 1, b"%d" % index
    consistency = list(map(tree.root, merkle.consistency_path(old, size)))
    ConsistencyProof(old, size, consistency).check(tree.root(range(old)), root)

    assert merkle.is_included(entry, index, proof, size, root)
    assert not merkle.is_included(b"another", index, proof, size, root)
    assert not merkle.is_included(entry, index + 1, proof, size, root)
    assert not merkle.is_included(entry, index, [*proof, root], size, root)


@given(st.sampled_from([None, 0, 3]), st.integers(0, 10**10), st.integers(1, 256))
def test_a_tiles_path_is_the_standards(level, number, width):
    tile = Tile(level, number, width)
    assert ["tile", *tile.path.split("/")] == theirs.tile_path(
        -1 if level is None else level, number, width % 256
    )
    assert Tile.at(tile.path) == tile


@pytest.mark.parametrize(
    "path", ["0/5", "00/005", "0/x000/005", "0/005.p/0", "0/005.p/256", "0/005.p/07", "0/٠٠٥", ""]
)
def test_no_other_spelling_names_a_tile(path):
    assert Tile.at(path) is None


def test_a_bundle_that_is_cut_short_is_refused():
    bundle = to_bundle([b"a" * 300, b"", b"c"])
    assert (bundle[:2], from_bundle(bundle)) == (b"\x01\x2c", [b"a" * 300, b"", b"c"])
    for length in (1, 301, 303, len(bundle) - 1):
        with pytest.raises(ValueError, match="middle"):
            from_bundle(bundle[:length])


def test_a_known_key_signs_the_known_note_and_no_changed_one():
    note, key = Note.parse(NOTE), SigningKey("war.example/log", bytes(range(32)))
    assert (str(key.verifier), VerifierKey.parse(KEY)) == (KEY, key.verifier)
    assert str(Note(note.checkpoint, (key.sign(note.checkpoint),))) == NOTE
    stranger = SigningKey("war.example/log", bytes(32))
    both = Note(note.checkpoint, (stranger.sign(note.checkpoint), *note.signatures))
    assert key.verifier.signature_on(both) == note.signatures[0]
    assert not key.verifier.signature_on(Note.parse(NOTE.replace("\n5\n", "\n6\n")))
    assert not stranger.verifier.signature_on(note)


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (VerifierKey.parse, KEY[:-1], "44 characters"),
        (VerifierKey.parse, KEY.replace("war.", "raw."), "mistyped"),
        (lambda text: VerifierKey.parse(text, WITNESS), KEY, "of a witness"),
        (Note.parse, NOTE.partition("—")[0], "signature lines"),
        (Note.parse, NOTE.replace("\n5\n", "\n05\n"), "three lines"),
        (Checkpoint.parse, "", "three lines"),
        (Proof.parse, NOTE, "begins with"),
        (Proof.parse, f"c2sp.org/tlog-proof@v1\nindex -1\n\n{NOTE}", "an index"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(parse, text, cause):
    with pytest.raises(ValueError, match=cause):
        parse(text)
