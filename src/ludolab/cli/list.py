"""`ludolab list`."""

from ludolab.cli import options
from ludolab.cli.output import print_json


def command(as_json: options.Json = False) -> None:
    """Show the bundled games."""
    from ludolab.api.bundled import list_games

    games = list_games()
    if as_json:
        print_json({"games": [game._asdict() for game in games]})
        return
    width = max(len(game.name) for game in games)
    for language, title in (("vgdl", "Arcade games (VGDL)"), ("sgdl", "Strategy games (SGDL)")):
        print(title)
        for game in games:
            if game.language == language:
                print(f"  {game.name:{width}}  {game.about}")
        print()
    print("Try `ludolab evaluate NAME`, `ludolab play NAME` or `ludolab new my-game --from NAME`.")
