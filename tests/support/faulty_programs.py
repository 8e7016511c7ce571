"""Programs with one fault each. `<<wrong|right>>` marks where a program and its mended twin differ."""

import re
import textwrap
from typing import NamedTuple

DATA = {
    "words.txt": "the cat sat on the mat\na dog ate my hat\n",
    "ratings.csv": "user_id,shop,stars\n1,10,5\n2,40,3\n3,40,1\n4,70,2\n",
}
TORCH = "import numpy as np\nimport pandas as pd\nimport torch\nfrom torch import nn\n"
KERAS = "import keras\nimport numpy as np\nimport pandas as pd\nfrom keras import layers\n"
OLD_KERAS = f"{KERAS}from tensorflow.keras.preprocessing.text import Tokenizer\n"
TOKENS = 'tokens = open("words.txt").read().split()\nwords = sorted(set(tokens))\n'
FRAME = 'df = pd.read_csv("ratings.csv")\n'
LOOK_UP = "table(torch.tensor([vocab[w] for w in tokens]))"


class Faulty(NamedTuple):
    finding: str  # its rule and severity
    head: str
    code: str
    runs: bool = True  # with torch and Keras alone, and the faulty one raises

    def program(self, mended):
        return self.head + re.sub(r"<<(.*?)\|(.*?)>>", r"\2" if mended else r"\1", textwrap.dedent(self.code))


def _vocabulary(code, rows="len(vocab)<<| + 1>>"):
    return Faulty("too-few-rows error", TORCH + TOKENS, f"{code}\ntable = nn.Embedding({rows}, 32)\n{LOOK_UP}")


def _ids(code, head=TORCH, severity="error", runs=True):
    return Faulty(f"too-few-rows {severity}", head, code, runs)


def _weights(code, head=TORCH + TOKENS, severity="error", runs=True):
    return Faulty(f"mismatched-weights {severity}", head, code, runs)


PROGRAMS = {
    "enumerate from 1": _vocabulary("vocab = {w: i for i, w in enumerate(words, start=1)}"),
    "i + 1": _vocabulary("vocab = {w: i + 1 for i, w in enumerate(words)}"),
    "rows count the list": _vocabulary("vocab = {w: i + 1 for i, w in enumerate(words)}", "len(words)<<| + 1>>"),
    "one special of two": _vocabulary("vocab = {w: i + 2 for i, w in enumerate(words)}\nvocab['<unk>'] = 1"),
    "specials unpacked": _vocabulary("vocab = {'<pad>': 0, **{w: i + 2 for i, w in enumerate(words)}}"),
    "loop over enumerate": _vocabulary("vocab = {}\nfor i, w in enumerate(words):\n    vocab[w] = i + 1"),
    "length + 1": _vocabulary(
        "vocab = {}\nfor w in tokens:\n    if w not in vocab:\n        vocab[w] = len(vocab) + 1"
    ),
    "length + 1 after padding": _vocabulary("vocab = {'<pad>': 0}\nfor w in words:\n    vocab[w] = len(vocab) + 1"),
    "setdefault": _vocabulary("vocab = {}\nfor w in tokens:\n    vocab.setdefault(w, len(vocab) + 1)"),
    "defaultdict": _vocabulary(
        "from collections import defaultdict\nvocab = defaultdict(lambda: len(vocab) + 1)\n[vocab[w] for w in tokens]"
    ),
    "counter": _vocabulary("vocab = {}\nindex = 1\nfor w in words:\n    vocab[w] = index\n    index += 1"),
    "zip and range": _vocabulary("vocab = dict(zip(words, range(1, len(words) + 1)))"),
    "dict of pairs": _vocabulary("vocab = dict((w, i + 1) for i, w in enumerate(words))"),
    "most common": _vocabulary(
        "from collections import Counter\nvocab = {w: i + 1 for i, (w, _) in enumerate(Counter(tokens).most_common())}"
    ),
    "largest value": _vocabulary("vocab = {w: i for i, w in enumerate(words)}", "max(vocab.values())<<| + 1>>"),
    "vocabulary class": _ids(
        """
        class Vocab:
            def __init__(self, words):
                self.stoi = {w: i for i, w in enumerate(words, 1)}
            def __len__(self):
                return len(self.stoi)
            def encode(self, tokens):
                return [self.stoi.get(w, 0) for w in tokens]
        class Net(nn.Module):
            def __init__(self, n):
                super().__init__()
                self.words = nn.Embedding(n<<| + 1>>, 32, padding_idx=0)
            def forward(self, x):
                return self.words(x)
        vocab = Vocab(words)
        Net(len(vocab))(torch.LongTensor(vocab.encode(tokens)).unsqueeze(0))
        """,
        TORCH + TOKENS,
    ),
    "through a data loader": _ids(
        """
        vocab = {w: i + 1 for i, w in enumerate(words)}
        table = nn.Embedding(len(vocab)<<| + 1>>, 32)
        for batch in torch.utils.data.DataLoader([vocab[w] for w in tokens]):
            table(batch)
        """,
        TORCH + TOKENS,
        "warning",
    ),
    "tensor dataset": _ids(
        """
        from torch.utils.data import DataLoader, TensorDataset
        table = nn.Embedding(df.shop.max()<<| + 1>>, 32)
        for shops, stars in DataLoader(TensorDataset(torch.tensor(df.shop), torch.tensor(df.stars)), batch_size=2):
            table(shops)
        """,
        TORCH + FRAME,
    ),
    "literal duplicate": _ids(
        """
        vocab = {w: i for i, w in enumerate(["a", "b", <<"a"|"d">>, "c"])}
        nn.Embedding(len(vocab), 32)(torch.tensor([vocab[w] for w in "abc"]))
        """
    ),
    "literal duplicate, no lookup": _ids(
        """
        letters = ["<pad>", "a", "b", <<"a"|"d">>, "c"]
        vocab = {w: i for i, w in enumerate(letters)}
        table = nn.Embedding(len(vocab), 32)
        """,
        severity="warning",
        runs=False,
    ),
    "literal alphabet from 1": _ids(
        """
        AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
        INDEX = {letter: i + 1 for i, letter in enumerate(AMINO_ACIDS)}
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.letters = nn.Embedding(len(AMINO_ACIDS)<<| + 1>>, 16)
        """,
        severity="warning",
        runs=False,
    ),
    "rows count the inverse": _vocabulary(
        "vocab = {w: i + 1 for i, w in enumerate(words)}\nitos = {i: w for w, i in vocab.items()}", "len(itos)<<| + 1>>"
    ),
    "mapped column": _ids(
        """
        index = {shop: i + 1 for i, shop in enumerate(df.shop.unique())}
        df["row"] = df.shop.map(index)
        nn.Embedding(df.shop.nunique()<<| + 1>>, 32)(torch.tensor(df["row"].values))
        """,
        TORCH + FRAME,
    ),
    "factorize": _ids(
        "codes, shops = pd.factorize(df.shop)\nnn.Embedding(len(shops)<<| + 1>>, 32)(torch.tensor(codes + 1))",
        TORCH + FRAME,
    ),
    "imdb": _ids(
        """
        (x, y), _ = keras.datasets.imdb.load_data(num_words=10000)
        keras.Sequential([layers.Embedding(<<5000|10000>>, 32)]).fit(keras.utils.pad_sequences(x), y)
        """,
        KERAS,
        runs=False,
    ),
    "inclusive randint": _ids(
        "import random\nnn.Embedding(3, 32)(torch.tensor([random.randint(0, <<3|2>>) for _ in range(200)]))"
    ),
    "remainder plus one": _ids(
        "nn.Embedding(5<<| + 1>>, 32)(torch.tensor(df.shop.values - 1) % 5 + 1)", TORCH + FRAME, "warning"
    ),
    "clamped distance": _ids(
        "K = 4\nnn.Embedding(2 * K<<| + 1>>, 32)(torch.tensor(df.shop.values).clamp(-K, K) + K)",
        TORCH + FRAME,
        "warning",
    ),
    "month": _ids(
        "days = pd.Series(pd.date_range('2024-01-01', periods=366))\n"
        "nn.Embedding(<<12|13>>, 32)(torch.tensor(days.dt.month.values))",
        severity="warning",
    ),
    "bins": _ids(
        "keras.Sequential([layers.Discretization([1.0, 2.0, 3.0]), layers.Embedding(<<3|4>>, 2)])(np.array([[3.5]]))",
        KERAS,
        "warning",
    ),
    "constant ids": _ids("nn.Embedding(10, 32)(torch.zeros(5, 1).long() + <<10|9>>)"),
    "get_layer": _weights(
        """
        model = keras.Sequential([keras.Input((5,)), layers.Embedding(100, 50, name="words")])
        model.get_layer("words").set_weights([np.zeros((100, <<300|50>>))])
        """,
        KERAS,
    ),
    "alphabet with a duplicate": _ids(
        """
        index = {}
        for i, letter in enumerate("abc-def<<-|+>>0123456789"):
            index[letter] = i + 1
        size = len(index)
        table = nn.Embedding(size + 1, 16)
        """,
        severity="warning",
        runs=False,
    ),
    "literal ids": _ids("nn.Embedding(10, 32)(torch.LongTensor([[1, 2, 4], [4, <<10|9>>, 2]]))"),
    "randint": _ids("nn.Embedding(100, 32)(torch.randint(0, <<1000|100>>, (64, 20)))"),
    "randint with no low": _ids(
        "n = len(words)\nnn.Embedding(n, 32)(torch.randint(n<< + 1|>>, (999,)))", TORCH + TOKENS
    ),
    "numpy randint to fit": _ids(
        """
        model = keras.Sequential([layers.Embedding(100, 32)])
        model.predict(np.random.randint(<<1000|100>>, size=(32, 10)), verbose=0)
        """,
        KERAS,
    ),
    "positions": _ids(
        """
        class Net(nn.Module):
            def __init__(self, longest):
                super().__init__()
                self.positions = nn.Embedding(longest, 32)
            def forward(self, x):
                batch, steps = x.size()
                return self.positions(torch.arange(0, steps, device=x.device).unsqueeze(0))
        Net(<<64|128>>)(torch.randint(0, 9, (2, 128)))
        """
    ),
    "positions with an offset": _ids("LONGEST = 50\nnn.Embedding(LONGEST<<| + 2>>, 32)(torch.arange(LONGEST) + 2)"),
    "column max": _ids(
        "nn.Embedding(df['user_id'].max()<<| + 1>>, 32)(torch.tensor(df.user_id.values))", TORCH + FRAME
    ),
    "column max, no lookup": _ids(
        "table = nn.Embedding(int(max(df['user_id']))<<| + 1>>, 32)", TORCH + FRAME, "warning", runs=False
    ),
    "column max to two inputs": _ids(
        """
        user, shop = keras.Input((1,)), keras.Input((1,))
        users = layers.Embedding(int(df.user_id.max()) + 1, 32)(user)
        shops = layers.Embedding(int(df.shop.max())<<| + 1>>, 32)(shop)
        model = keras.Model([user, shop], layers.Add()([users, shops]))
        model.predict([df.user_id.values, df.shop.values], verbose=0)
        """,
        KERAS + FRAME,
    ),
    "label encoder": _ids(
        """
        from sklearn.preprocessing import LabelEncoder
        encoder = LabelEncoder()
        df["shop"] = encoder.fit_transform(df["shop"]) + 1
        nn.Embedding(len(encoder.classes_)<<| + 1>>, 32)(torch.tensor(df["shop"].values))
        """,
        TORCH + FRAME,
        runs=False,
    ),
    "category codes": _ids(
        """
        df["shop"] = df["shop"].astype("category").cat.codes + 1
        nn.Embedding(df["shop"].nunique()<<| + 1>>, 32)(torch.tensor(df["shop"].values).long())
        """,
        TORCH + FRAME,
    ),
    "word index": _ids(
        """
        tokenizer = Tokenizer(oov_token="<unk>")
        tokenizer.fit_on_texts(texts)
        x = keras.utils.pad_sequences(tokenizer.texts_to_sequences(texts), maxlen=50)
        model = keras.Sequential()
        model.add(layers.Embedding(len(tokenizer.word_index)<<| + 1>>, 32))
        model.fit(x, y)
        """,
        OLD_KERAS,
        runs=False,
    ),
    "word index, no lookup": _ids(
        "t = Tokenizer()\nt.fit_on_texts(texts)\nindex = t.word_index\nlayers.Embedding(len(index)<<| + 1>>, 32)",
        OLD_KERAS,
        "warning",
        runs=False,
    ),
    "word counts with oov": _ids(
        "t = Tokenizer(oov_token='?')\nlayers.Embedding(len(t.word_counts) + <<1|2>>, 32)(t.texts_to_sequences(texts))",
        OLD_KERAS,
        runs=False,
    ),
    "more words than rows": _ids(
        "t = Tokenizer(num_words=5000)\nlayers.Embedding(<<2000|5000>>, 32)(t.texts_to_sequences(texts))",
        OLD_KERAS,
        "warning",
        runs=False,
    ),
    "string lookup": _ids(
        """
        lookup = layers.StringLookup(vocabulary=["a", "b", "c"], mask_token="")
        layers.Embedding(<<4|5>>, 32)(lookup(["c"]))
        """,
        KERAS,
        runs=False,
    ),
    "integer lookup": _ids(
        """
        shops = df.shop.unique()
        keras.Sequential([layers.IntegerLookup(vocabulary=shops), layers.Embedding(len(shops)<<| + 1>>, 32)])
        """,
        KERAS + FRAME,
        runs=False,
    ),
    "text vectorization": _ids(
        """
        vectorize = layers.TextVectorization(vocabulary=words)
        keras.Sequential([vectorize, layers.Embedding(len(words) + <<1|2>>, 32)])
        """,
        KERAS + TOKENS,
        runs=False,
    ),
    "vocabulary size less one": _ids(
        """
        vectorize = layers.TextVectorization(max_tokens=500)
        vectorize.adapt(texts)
        layers.Embedding(vectorize.vocabulary_size()<< - 1|>>, 32)(vectorize(texts))
        """,
        KERAS,
        runs=False,
    ),
    "swapped": _ids(
        "vocab_size = 5000\nnn.Embedding(<<48, vocab_size|vocab_size, 48>>)(torch.tensor([4999]))", severity="warning"
    ),
    "swapped by the caller": _ids(
        """
        def make(rows, width):
            return nn.Embedding(rows, width)
        EMBEDDING_DIM, n_words = 32, len(words)
        make(<<EMBEDDING_DIM, n_words|n_words, EMBEDDING_DIM>>)
        """,
        TORCH + TOKENS,
        "warning",
        runs=False,
    ),
    "distinct count": Faulty(
        "rows-from-distinct-count note",
        TORCH + FRAME,
        "<<|df['shop'] = pd.factorize(df['shop'])[0]>>\n"
        "nn.Embedding(len(df.shop.unique()), 32)(torch.tensor(df.shop.values))",
    ),
    "distinct count, no lookup": Faulty(
        "rows-from-distinct-count note",
        TORCH + FRAME,
        "n = df.shop.nunique()\n<<|ids = df.shop.astype('category').cat.codes>>\ntable = nn.Embedding(n, 32)",
        runs=False,
    ),
    "keras weights": _weights(
        "matrix = np.zeros((len(words) + 1, 50))\nlayers.Embedding(len(words)<<| + 1>>, 50, weights=[matrix])",
        KERAS + TOKENS,
    ),
    "keras constant": _weights(
        """
        start = keras.initializers.Constant(np.random.normal(0, 1, (len(words), 100)))
        layers.Embedding(len(words), <<50|100>>, embeddings_initializer=start).build()
        """,
        KERAS + TOKENS,
    ),
    "set_weights": _weights(
        """
        model = keras.Sequential([keras.Input((5,)), layers.Embedding(<<100|101>>, 50)])
        model.layers[0].set_weights([np.random.rand(101, 50)])
        """,
        KERAS,
    ),
    "_weight": _weights("nn.Embedding(100, 32, _weight=torch.randn(100, <<64|32>>))"),
    "copy_": _weights(
        """
        def load(words):
            matrix = np.zeros((len(words), 50))
            for i, word in enumerate(words):
                matrix[i] = np.ones(50)
            return np.vstack([np.zeros((2, 50)), matrix])
        table = nn.Embedding(len(words) + <<1|2>>, 50)
        table.weight.data.copy_(torch.from_numpy(load(words)))
        """
    ),
    "rows from an unknown matrix": _weights(
        """
        matrix = torch.eye(40).cumsum(0)
        table = nn.Embedding(matrix.shape[0]<< + 1|>>, 40)
        table.weight.data.copy_(matrix)
        """
    ),
    "weight.data": _weights(
        "table = nn.Embedding(100, 32)\ntable.weight.data = torch.zeros(<<99|100>>, 32)\ntable(torch.tensor([99]))",
        severity="warning",
    ),
    "state dict literal": _weights("nn.Embedding(100, 32).load_state_dict({'weight': torch.zeros(<<101|100>>, 32)})"),
    "saved and loaded": _weights(
        """
        class Net(nn.Module):
            def __init__(self, n):
                super().__init__()
                self.words = nn.Embedding(n, 32)
        torch.save({"model": Net(len(words) + 2).state_dict(), "epoch": 1}, "net.pt")
        checkpoint = torch.load("net.pt")
        Net(len(words)<<| + 2>>).load_state_dict(checkpoint["model"])
        """
    ),
    "from_pretrained": _ids("nn.Embedding.from_pretrained(torch.randn(10, 32))(torch.tensor([<<10|9>>]))"),
    "floatx": Faulty(
        "index-overflow warning",
        KERAS,
        """
        keras.config.set_floatx("<<float16|float32>>")
        ids = keras.Input((1,))
        keras.Model(ids, layers.Embedding(12000, 32)(ids)).predict(np.array([[11999]]), verbose=0)
        """,
    ),
}
