"""The records that the library returns, and that the commands print."""

from lineament.results.archive import *  # noqa: F403
from lineament.results.faces import *  # noqa: F403
from lineament.results.people import *  # noqa: F403
from lineament.results.printing import printed_fields as printed_fields
from lineament.results.printing import to_json as to_json
from lineament.results.questions import *  # noqa: F403
from lineament.results.sharing import *  # noqa: F403
from lineament.results.stories import *  # noqa: F403
