from .api.balance import balance as balance
from .api.boards import generate_board as generate_board
from .api.checking import check as check
from .api.compare import compare as compare
from .api.evaluation import evaluate as evaluate
from .api.exploitability import exploitability as exploitability
from .api.games import generate_games as generate_games
from .api.generate import generate as generate
from .api.levels import generate_levels as generate_levels
from .api.loading import load as load
from .api.metagame import metagame as metagame
from .api.replay import record as record
from .api.replay import replay as replay
from .api.simulation import simulate as simulate
from .api.training import train as train
from .api.unit_sets import evolve_units as evolve_units
from .core.diagnostics import InputError as InputError
from .core.diagnostics import LudolabError as LudolabError
from .core.diagnostics import UsageError as UsageError
from .core.files import Text as Text
from .external.match_log import read_matches as read_matches
from .external.simulator import Simulator as Simulator
from .external.simulator import SimulatorError as SimulatorError
from .sheets.options import Sheet as Sheet
from .sheets.questions import SheetQuestions as SheetQuestions
from .studies import study as study

__version__: str
