"""The oracle's steps as the product's terms, to reach the engines without the reader."""

from hmmproof.symbolic import terms as tm
from hmmproof.symbolic.model import Factor, Parent, hmm

from .latex import TIME_LETTERS, chain_of

TABLES = {"pi": Factor("z"), "a": Factor("z", (Parent("z", 1),)), "b": Factor("x", (Parent("z"),))}


def claim_of(step):
    notation, definitions = step.notation, {}
    model = hmm(
        silent_start=notation.silent_start, ending=notation.ending, varying=notation.varying
    )
    return tm.Claim(
        *convert((step.left, step.right), definitions), model, convert(step.ordered, definitions)
    )


def variable(letter):
    return tm.Var(tm.TIME if letter in TIME_LETTERS else chain_of(("var", letter)), letter)


def convert(tree, definitions):
    def inner(part):
        return convert(part, definitions)

    match tree:
        case None:
            return None
        case ("var", letter):
            return variable(letter)
        case ("at", chain, time):
            return tm.At(chain, inner(time))
        case ("lit", chain, number):
            return tm.Lit(chain, number)
        case ("end",):
            return tm.End("z")
        case ("run", chain, start, stop):
            return tm.Path(chain, inner(start), inner(stop))
        case ("times", letter, start, stop):
            return tm.Times(letter, inner(start), inner(stop))
        case ("num", value):
            return tm.Const(value)
        case ("size", chain):
            return tm.Size(chain)
        case ("prob", events, given, model):
            return tm.Prob(inner(events), inner(given), model)
        case ("table", name, indices, time):
            at = inner(indices) if name in TABLES else (*inner(indices), tm.End("z"))
            return tm.Entry(TABLES.get(name, TABLES["a"]), at, time and inner(time) + 1)
        case ("mul", factors):
            return tm.times(*inner(factors))
        case ("fold", op, domain, body):
            return tm.Fold(tm.Op(op), inner(domain), inner(body))
        case ("call", function, arguments):
            if function not in definitions:
                parameters = tuple(map(variable, function.letters))
                definition = definitions[function] = tm.Definition("f", parameters, tm.ZERO)
                definition.body = inner(function.body)
                if function.base:
                    now = tm.Time(function.letters[0])
                    definition.body = tm.When(now, *inner(function.base), definition.body)
            return tm.Apply(definitions[function], inner(arguments))
        case (str(letter), int(offset)):
            return tm.Time(tm.LENGTH if letter == "T" else letter, offset)
        case (str(kind), *parts):
            build = {"is": tm.Is, "time": tm.Count, "same": tm.Same, "add": tm.Add}
            build |= {"inv": tm.inverse, "log": tm.Log, "exp": tm.Exp, "slope": tm.Derivative}
            return build[kind](*map(inner, parts))
    return tuple(map(inner, tree))
