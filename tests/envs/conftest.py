import pytest


@pytest.fixture
def meadow(write):
    """The path of a game with two levels of different sizes. A coin is worth 2, and the last one wins."""

    def game(ending="", players=1):
        write("meadow_lvl0.txt", "wwwww\nwAccw\nwwwww" if players == 1 else "wwwwww\nwAccAw\nwwwwww")
        write("meadow_lvl1.txt", "wwww\nwApw\nw.cw\nwwww" if players == 1 else "wwww\nwApw\nwAcw\nwwww")
        return write(
            "meadow.txt",
            f"""
            BasicGame no_players={players}
              SpriteSet
                grass > Immovable
                pit > Immovable
                coin > Resource limit=9
                avatar > OrientedAvatar rotateInPlace=False healthPoints=7
              LevelMapping
                . > grass
                p > pit
                c > coin
              InteractionSet
                avatar wall > stepBack
                coin avatar > collectResource scoreChange={"2" if players == 1 else "2,0"}
                avatar pit > killSprite
              TerminationSet
                SpriteCounter stype=coin win={"True" if players == 1 else "True,False"}
                SpriteCounter stype=avatar win={"False" if players == 1 else "False,False"}
                {ending}
            """,
        )

    return game
