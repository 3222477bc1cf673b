"""Stand-ins for the stock actors: what the package can observe of them, and no more.

Bot's AI has none. The stand-ins call into it as the game does, so a missing override is an error.
"""

from tests.unrealscript.evaluator.tcplink import TcpLink
from tests.unrealscript.evaluator.values import ObjectFunctions, Rotator, Vector

ORIGIN, LEVEL = Vector(), Rotator()


class Actor:
    def Spawn(self, cls, owner=None, tag=None, location=None, rotation=None):
        actor = self.world.new(cls)
        actor.Level, actor.Owner = self.Level, owner
        actor.Instigator, actor.Location = self.Instigator, location or self.Location
        actor.PhysicsVolume = self.world.volume_at(actor.Location)
        self.world.actors.append(actor)
        actor.begin(rotation or LEVEL)
        return actor

    def begin(self, rotation):
        pass

    def Destroy(self):
        """References to the actor stay, as they do in the game for a while."""
        self.bDeleteMe = True
        self.world.actors.remove(self)
        return True

    def SetLocation(self, location):
        self.Location = location
        return True

    def SetCollisionSize(self, radius, height):
        self.radius, self.CollisionHeight = radius, height
        return True

    def Trace(self, hit, normal, end, start, actors, extent=ORIGIN):
        return self.world.trace(start, end, extent), hit, normal

    def FastTrace(self, end, start):
        return self.world.trace(start, end, ORIGIN) is None

    def DynamicActors(self, cls):
        return [actor for actor in self.world.actors if isinstance(actor, cls)]

    def AddToPackageMap(self):
        pass

    def ConsoleCommand(self, command):
        assert command == "exit"
        self.world.running = False
        return ""


class RocketProj:
    def begin(self, rotation):
        self.world.launch(self, rotation.vector())
        for bot in self.DynamicActors(self.world.classes["Bot"]):
            bot.HearNoise(1.0, self.Instigator)
            bot.SeePlayer(self.Instigator)
            bot.ReceiveProjectileWarning(self)


class RocketLauncher:
    ammo = 12

    def begin(self, rotation):
        self.LockRequiredTime = 1.25

    def MaxOutAmmo(self):
        self.ammo = 30


class Pawn:
    wants_jump = wants_crouch = False

    def begin(self, rotation):
        self.Instigator, self.Physics = self, "PHYS_Walking"
        self.Health, self.AccelRate, self.CollisionHeight = 100, 2048.0, 44.0

    def SetLocation(self, location):
        return self.world.place(self, location)

    def DoJump(self, updating):
        assert self.Physics == "PHYS_Walking", "a double jump"
        self.wants_jump = not (self.bIsCrouched or self.wants_crouch)
        return self.wants_jump

    def ShouldCrouch(self, crouch):
        self.wants_crouch = crouch

    def CreateInventory(self, name):
        assert name == "XWeapons.RocketLauncher"
        self.carried = self.Spawn(self.world.classes["RocketLauncher"])

    def FindInventoryType(self, cls):
        return self.carried if isinstance(self.carried, cls) else None

    def take_damage(self, damage, instigator, push):
        """`push` is the change of velocity, away from the blast."""
        if self.Physics == "PHYS_Walking":
            push = push._replace(Z=max(push.Z, 0.4 * self.VSize(push)))
        push *= 0.6 if instigator is self else 1
        game = self.world.game
        damage, push = game.ReduceDamage(damage, self, instigator, self.Location, push, None)
        if push != ORIGIN:
            self.world.throw(push)
        self.Health -= damage
        assert self.Health > 0, "the learner died"
        self.Controller.DamageAttitudeTo(instigator, float(damage))


class Controller:
    def begin(self, rotation):
        self.PlayerReplicationInfo = self.world.new(self.world.classes["PlayerReplicationInfo"])

    def SetPawnClass(self, name, character):
        assert name == "XGame.xPawn"

    def ClientSetRotation(self, rotation):
        pass

    def ClientSwitchToBestWeapon(self):
        self.Pawn.Weapon = self.Pawn.carried


class PlayerController:
    def Restart(self):
        pass

    def throw_weapon(self):
        if self.world.game.bAllowWeaponThrowing:
            self.Pawn.Weapon = None

    def SetViewTarget(self, target):
        self.view_target = target

    def ClientSetViewTarget(self, target):
        pass

    def ClientSetBehindView(self, behind):
        pass


class Bot:
    def InitializeSkill(self, skill):
        assert skill > 3, "a low skill caps the speed"
        self.SetCombatTimer()


class PlayerReplicationInfo:
    def SetPlayerName(self, name):
        self.player_name = name


class DeathMatch:
    def GrabOption(self, options, pair):
        if not options.startswith("?"):
            return False, options, pair
        pair = options[1:].partition("?")[0]
        return True, options[1 + len(pair) :], pair

    def GetKeyValue(self, pair, key, value):
        return None, *pair.partition("=")[::2]

    def InitGame(self, options, error):
        self.TimeLimit, self.GoalScore = 20, 25
        self.bAllowWeaponThrowing = True
        return None, error

    def StartMatch(self):
        assert not self.NeedPlayers(), "stock bots would join"
        assert not self.TimeLimit, "the map would change"
        for player in self.DynamicActors(self.world.classes["PlayerController"]):
            self.RestartPlayer(player)

    def RestartPlayer(self, controller):
        assert isinstance(controller, PlayerController) or not self.TooManyBots(controller)
        start = self.Level.NavigationPointList.Location
        controller.Pawn = self.Spawn(self.world.classes["Pawn"], location=start)
        controller.Pawn.Controller = controller
        controller.Restart()
        self.AddDefaultInventory(controller.Pawn)

    def Login(self, portal, options, error):
        player = self.Spawn(self.world.classes["PlayerController"])
        watches = player.PlayerReplicationInfo.bOnlySpectator = "?SpectatorOnly=1" in options
        self.NumPlayers += not watches
        return player, error

    def PostLogin(self, player):
        pass

    def AllowBecomeActivePlayer(self, player):
        return True

    def Logout(self, player):
        self.NumPlayers -= not player.PlayerReplicationInfo.bOnlySpectator


STAND_INS = {"Object": ObjectFunctions} | {
    mixin.__name__: mixin
    for mixin in (Actor, RocketProj, RocketLauncher, Pawn, Controller, PlayerController, Bot,
                  PlayerReplicationInfo, DeathMatch, TcpLink)
}  # fmt: skip
