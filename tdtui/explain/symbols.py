"""What each symbol in an explanation stands for."""

import re
from collections.abc import Iterable

from tdtui.core.ascii import ASSIGNMENT
from tdtui.core.settings import SETTINGS
from tdtui.explain.names import Names
from tdtui.methods.method import Method

# Each has a pattern that finds it in a text, the way to write it, and its meaning.
# G and Q are looked for in formulas, since they are also the names of states in the walks.
_SYMBOLS = (
    (r"\b\d+,\d+ [←↓→↑]", "2,3 →", "A pair: a state's row and column, and an action."),
    (r"≈[(−\d]", "≈", "The middle of the bin that an observation is in."),
    (r"\([^ ()]+–[^ ()]+[ )]", "1–9", "A group: the states from one to the other share a value."),
    (r"[(,|]S[,)]", "S, A", "The state, and the action that was taken there."),
    (r"\bR\b|R₁", "R", "The reward that followed, numbered by its step."),
    (r"[SA]′", "S′, A′", "The next state, and the action chosen there."),
    (r"\bQ[(₁₂]", "Q", "The estimate of all the reward to come after a pair."),
    (r"Q₁|Q₂", "Q₁, Q₂", "Two tables of such estimates. The agent acts on their mean, Q."),
    (r"\bV\b", "V", "The estimate of all the reward to come after a state."),
    (
        r"\btarget +=",
        "target",
        "A better guess, towards which the value moves.",
    ),
    (r"\bG +=|\bG − [QV]", "G", "The return: the sum of the discounted rewards."),
    (r"δ", "δ", "The TD error: the target less the old value."),
    (r"one-step δ", "one-step δ", "R + γ·V(S′) − Q(S,A), where V is Q's mean under π."),
    (r"π", "π", "An action's chance under the policy that is learnt."),
    (r"/b\b|  b  ", "b", "An action's chance under the policy that acts."),
    (r"ρ", "ρ", "The importance ratio π/b. It scales δ, but not for the action whose Q is learnt."),
    (r"\bW\b", "W", "A return's weight: the product of π/b over the actions after the first."),
    (r"\bC\(", "C", "The sum of the weights of a pair's returns; if ordinary, their number."),
    (r"\bc =|  c  ", "c", "How far the backup goes on through a step. 0 cuts it."),
    (
        r"  weight  |each weight is the one",
        "weight",
        "The weight of the step before, times γ and any c.",
    ),
    (r"  factor  ", "factor", "The factor of the step before, times γ and any c."),
    (r"\badds\b", "adds", "A step's one-step δ, or else its R, times how much the step counts."),
    (r"\bz\b", "z", "The eligibility trace: a share in δ. A visit raises it."),
    (r"\bw +⇐", "w", "The weights. A value is w·x: each weight times its feature, summed."),
    (r"·x\b", "x", "The state's features. With tiles, 1 for each tile that it is in, and else 0."),
    (r"·x′", "x′", "The features of S′."),
    (r"\|x\|²", "|x|²", "The sum of the squares of the features."),
    (r"z·x", "z·x", "The sum of the traces of a state's weights, each times its feature."),
    (r"\bH\(", "H", "The estimate of the δ to be expected in a state, under π."),
    (r"\bv +⇐", "v", "The weights of H, which has the same features as V."),
    (r"drift", "drift", "How far Q(S,A) was moved by the last update, after that had read it."),
    (r"Q old", "Q old", "Q(S,A) as the last update read it."),
    (r"avg R", "avg R", "The estimate of the average reward for a step."),
    (r"\bmax ", "max", "The largest over all actions, for which · stands."),
    (r"argmax", "argmax", "The action that has the largest value."),
    (r"Σ", "Σ", "A sum over all cases, each times its chance."),
    (r"Σ p", "p", "The chance of an outcome, by the world's model."),
    (r"⇐", "⇐", "Becomes: the value on the left is replaced."),
    (r"leaf", "leaf", "Where the backup ends, in an estimate."),
    (r"■", "■", "The end of an episode. Nothing follows it, so it is worth 0."),
)
_BECOMES_OR_LEFT = "After a value, becomes. The same arrow as an action is a move left."


def symbols_in(text: str, methods: Iterable[Method], names: Names) -> dict[str, str]:
    """Return the symbols in a text and those of the methods' settings, each with its meaning."""
    # A meaning may use a symbol that the text does not.
    text += " ".join(meaning for pattern, _, meaning in _SYMBOLS if re.search(pattern, text))
    found = {symbol: meaning for pattern, symbol, meaning in _SYMBOLS if re.search(pattern, text)}
    if ASSIGNMENT in found and any(action.glyph == "←" for action in names.actions):
        found[ASSIGNMENT] = _BECOMES_OR_LEFT
    for method in methods:
        for setting in (*SETTINGS.values(), *method.own_settings):
            is_used = setting.name in method.settings or setting in method.own_settings
            is_written = not setting.symbol.isascii() and setting.symbol in text
            if len(setting.symbol) == 1 and (is_used or is_written):
                found[setting.symbol] = setting.help
    return found
