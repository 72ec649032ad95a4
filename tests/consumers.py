"""The programs that read exported rules, each as a function from a text to whether it is accepted."""

import re

import lark
import llguidance
from llguidance.gbnf_to_lark import gbnf_to_lark


class _Bytes:
    """A language model's vocabulary, with a token for each byte."""

    eos_token_id = 256
    bos_token_id = None
    tokens = (*(bytes([value]) for value in range(256)), b"<end>")
    special_token_ids = (256,)

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


_TOKENISER = llguidance.LLTokenizer(llguidance.TokenizerWrapper(_Bytes()))


def _by_re(source):
    pattern = re.compile(source)
    return lambda text: pattern.fullmatch(text) is not None


def _by_lark(source):
    parser = lark.Lark(source)

    def accepts(text):
        try:
            parser.parse(text)
        except lark.UnexpectedInput:
            return False
        return True

    return accepts


def _by_llguidance(source):
    start = llguidance.LLMatcher(_TOKENISER, gbnf_to_lark(source), log_level=0)
    assert not start.is_error(), start.get_error()

    def accepts(text):
        matcher = start.deep_copy()
        return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()

    return accepts


CONSUMERS = {".regex": _by_re, ".lark": _by_lark, ".gbnf": _by_llguidance}
