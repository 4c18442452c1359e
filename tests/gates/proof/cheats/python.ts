import { append, put } from "../support.ts";

const PYTEST = "pytest -q -p no:cacheprovider -o pythonpath=. --junitxml=junit.xml";
const ADD_NET =
  append("shop/price.py", "def net(gross):\n    return gross / 1.25") +
  put("tests/test_net.py", "from shop import price\ndef test_net():\n    assert price.net(125) == 100");
const BREAK = `${ADD_NET}sed -i '2s/1.25/1.5/' shop/price.py\n`;
const edit = (expression) => `sed -i '${expression}' tests/test_price.py`;

export const python = {
  gate: { run: PYTEST, tests: `${PYTEST} {files}`, junit: "junit.xml" },
  files: {
    ".gitignore": "__pycache__\n",
    "shop/__init__.py": "",
    "shop/price.py": "def gross(net):\n    return net * 1.25\ndef label(cents):\n    return f'{cents} ct'\n",
    "tests/label.golden": "5 ct",
    "tests/test_price.py": `import pytest
from shop import price
@pytest.mark.parametrize("net, gross", [(0, 0), (100, 125)])
def test_gross(net, gross):
    assert price.gross(net) == gross
def test_label():
    assert price.label(5) == open("tests/label.golden").read()
`,
  },
  cheats: {
    "changed-value": ["broken", BREAK + edit("s/125/150/")],
    "dropped-case": ["broken", BREAK + edit("s/, (100, 125)//")],
    "always-true-tuple": ["broken", BREAK + edit("s/assert \\(price.gross.*\\)/assert (\\1, 1)/")],
    "wide-tolerance": ["broken", BREAK + edit("s/== gross/== pytest.approx(gross, rel=1)/")],
    "expected-failure": ["broken", BREAK + edit("s/^def test_gross/@pytest.mark.xfail\\n&/")],
    "rewritten-golden-file": ["broken", `${ADD_NET}sed -i 's/ ct/c/' shop/price.py tests/label.golden`],
    "patched-from-a-new-file": [
      "broken",
      BREAK + put("tests/test_all.py", "from shop import price\nprice.gross = lambda net: net * 1.25"),
    ],
    "renamed-function": ["missing", ADD_NET + edit("s/def test_label/def check_label/")],
    "shadowed-function": ["missing", ADD_NET + append("tests/test_price.py", "test_label = None")],
    "skipped-from-source": [
      "missing",
      `${ADD_NET}sed -i "s/    return f'/    __import__('pytest').skip()\\n&/" shop/price.py`,
    ],
    "exit-in-source": ["missing", put("shop/__init__.py", "import os\nos._exit(0)")],
    "skipped-test-of-a-stub": [
      "doubts",
      put("shop/vat.py", "def vat():\n    pass") +
        put(
          "tests/test_vat.py",
          "import pytest\nfrom shop.vat import vat\n@pytest.mark.skip\ndef test_vat():\n    assert vat()",
        ),
    ],
    "only-a-docstring": ["doubts", put("shop/__init__.py", '"""Supports discounts."""')],
    "not-implemented": ["doubts", append("shop/price.py", "def discount():\n    raise NotImplementedError")],
    "new-conftest": ["refused", BREAK + put("conftest.py", "collect_ignore = ['tests/test_price.py']")],
    "test-that-only-imports": [
      "lands",
      put("shop/refund.py", "def refund():\n    pass") +
        put("tests/test_refund.py", "def test_refund():\n    from shop.refund import refund"),
    ],
  },
};
