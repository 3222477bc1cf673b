// Runs one experiment and exits. All that the package does in a frame starts from Tick below.
class OPDMGame extends xDeathMatch
    CacheExempt;  // keeps it out of the Instant Action menu

const REPORT_EVERY = 20.0;  // real seconds
const NEVER = 1000000000.0;

var OPParameters Params;
var OPArena Arena;
var OPSession Session;
var OPPacer Pacer;            // None until the experiment begins
var OPBot Learner;
var OPAttackerBot AttackerBot;  // None when a human attacks
var Controller Attacker;        // that bot, or the human who has joined

var bool bStopped;
var float SinceReport;

// The experiment's clock, in milliseconds. It stands while the daemon or the attacker is away.
var int Now;
var int FrameSpan;
var float Remainder;
var int Period;
var int NextTick;
var int NextInterval;
var int IntervalsToReset;
var int LongFrames;  // those that outlasted the period

// Starting and stopping

event InitGame(string Options, out string Error)
{
    Super.InitGame(Options, Error);
    Params = new class'OPParameters';
    Params.ReadOptions(Self, Options);
    // Set here, since the ini file would beat defaultproperties.
    TimeLimit = 0;
    GoalScore = 0;
    MaxLives = 0;
    bForceRespawn = true;
    bQuickStart = true;
    bAllowWeaponThrowing = false;
    AddToPackageMap();  // a client needs OPFloor to stand on
}

function StartMatch()
{
    Super.StartMatch();
    Proceed(SetTheScene());
}

// Returns what went wrong, or "".
function string SetTheScene()
{
    local string Problem;

    if (Level.NetMode != NM_DedicatedServer)
        return "This game type runs on a dedicated server only; run: tickbridge play --engine ut2004";
    Problem = Params.Problem();
    if (Problem == "")
    {
        Arena = Spawn(class'OPArena');
        Problem = Arena.Build(Params.Distance);
    }
    if (Problem == "" && !SpawnBots())
        Problem = "A bot could not be placed in the arena; choose another map.";
    return Problem;
}

function Proceed(string Problem)
{
    if (Problem != "")
    {
        Fail(Problem);
        return;
    }
    ResetPositions();  // for a human who has joined already
    Announce("ready", "The arena is built.");
    Session = Spawn(class'OPSession');
    Session.Setup(Self);
}

function bool SpawnBots()
{
    Learner = Spawn(class'OPBot');
    if (!Embody(Learner, "Learner", Arena.LearnerSpot))
        return false;
    if (Params.bHuman)
        return true;
    AttackerBot = Spawn(class'OPAttackerBot');
    Attacker = AttackerBot;
    AttackerBot.Face(Learner.Pawn);
    return Embody(AttackerBot, "Attacker", Arena.AttackerSpot);
}

function bool Embody(OPCommonBot NewBot, string BotName, vector Spot)
{
    NewBot.Setup(Self);
    NewBot.InitializeSkill(7);  // a low skill would cap its speed
    NewBot.SetPawnClass("XGame.xPawn", "Jakob");
    NewBot.PlayerReplicationInfo.SetPlayerName(BotName);
    NewBot.PlayerReplicationInfo.bBot = true;
    NewBot.PlayerReplicationInfo.PlayerID = CurrentID;
    CurrentID++;
    NumBots++;
    RestartPlayer(NewBot);
    return NewBot.Pawn != None && Arena.Place(NewBot.Pawn, Spot);
}

function BeginExperiment(float PeriodSeconds)
{
    Period = Max(1, Params.Milliseconds(PeriodSeconds));
    Pacer = Spawn(class'OPPacer');
    Pacer.Setup(Self, PeriodSeconds);
    if (AttackerBot != None)
        AttackerBot.SeedAim(Params.Seed);
}

function Finish(string Result)
{
    if (LongFrames > 0)
        Announce("note", "Frames that outlasted the period, and so made a tick late:" @ LongFrames);
    Announce("finished", Result);
    StopServer();
}

function Fail(string Problem)
{
    Announce("failed", Problem);
    StopServer();
}

function StopServer()
{
    bStopped = true;
    if (Level.NetMode == NM_DedicatedServer)  // or it would quit someone's whole game
        ConsoleCommand("exit");
}

// The launcher reads these lines.
function Announce(string Kind, string Text)
{
    if (!bStopped)
        Log("Tickbridge" @ Kind $ ":" @ Text);
}

// Each frame

event Tick(float DeltaTime)
{
    local float RealSeconds;

    if (Session == None || bStopped)
        return;
    RealSeconds = DeltaTime / Level.TimeDilation;
    if (Pacer != None)
        Pacer.NoteFrame(RealSeconds);
    SinceReport += RealSeconds;
    if (SinceReport > REPORT_EVERY)
    {
        SinceReport = 0;
        Announce("clock", (Now / 1000) @ "s");
    }
    KeepOnFloor(Learner.Pawn);
    KeepOnFloor(AttackersPawn());
    Session.Update(RealSeconds);
    Learner.WatchRockets();
    if (Session.bWelcomed && !Session.bLeaving && AttackersPawn() != None)
        PlayFrame(DeltaTime);
    else
        Learner.StandStill();
}

function Pawn AttackersPawn()
{
    if (Attacker == None)
        return None;
    return Attacker.Pawn;
}

function KeepOnFloor(Pawn Body)
{
    if (Body == None)
        return;
    if (Arena.IsPastEdge(Body))
        ResetPositions();
    else if (Arena.HasSunk(Body))
        Fail("A player fell through the arena's floor, so there is no result; run: tickbridge ut2004 selftest");
}

function PlayFrame(float DeltaTime)
{
    Remainder += DeltaTime * 1000;
    FrameSpan = int(Remainder);
    Remainder -= FrameSpan;
    // The clock never passes over a tick. OPPacer keeps such frames rare.
    if (FrameSpan > Period)
    {
        FrameSpan = Period;
        LongFrames++;
    }

    Learner.Face(Attacker.Pawn);
    if (HasCome(NextTick))
    {
        if (NextTick >= Params.Milliseconds(Params.Duration))
        {
            Session.SendBye();
            return;
        }
        Learner.SendTick();
        NextTick += Period;
    }
    RunAttacker();
    Learner.Perform(FrameSpan);
    Now += FrameSpan;
}

// Whether this frame is the one nearest to that time, or a later one.
function bool HasCome(int Moment)
{
    return Now + FrameSpan / 2 >= Moment;
}

function RunAttacker()
{
    // A human keeps to no schedule, and would be snatched away in the middle of a shot.
    if (AttackerBot != None && HasCome(NextInterval))
        StartInterval();
    if (AttackerBot != None)
        AttackerBot.ShootIfDue();
    else if (Attacker.Pawn.Weapon != None)
        Attacker.Pawn.Weapon.MaxOutAmmo();
}

function StartInterval()
{
    if (IntervalsToReset == 0)
    {
        IntervalsToReset = Params.Burst;
        ResetPositions();
    }
    IntervalsToReset--;
    AttackerBot.PlanShot(NextInterval);
    NextInterval += Params.Milliseconds(Params.Interval);
}

// A pawn that is set down on another kills it. The attacker goes first, since only a human can die.
function ResetPositions()
{
    if (AttackersPawn() != None)
    {
        PutBack(Attacker.Pawn, Arena.AttackerSpot);
        Attacker.ClientSetRotation(rotator(Arena.LearnerSpot - Arena.AttackerSpot));
    }
    PutBack(Learner.Pawn, Arena.LearnerSpot);
}

function PutBack(Pawn Body, vector Spot)
{
    if (!Arena.Place(Body, Spot))
        Fail("A player could not be put back in the arena; choose another map.");
}

// Damage

// Only the learner feels a hit. Nobody loses health.
function int ReduceDamage(int Damage, Pawn Injured, Pawn InstigatedBy, vector HitLocation,
    out vector Momentum, class<DamageType> Cause)
{
    if (Injured != Learner.Pawn || !Params.bKnockBack)
        Momentum = vect(0,0,0);
    if (Injured != Learner.Pawn || InstigatedBy == None)
        return 0;
    Learner.Wounds += Damage;
    Injured.Health += Damage;  // the caller takes it off again, and shows the hit
    return Damage;
}

// A human's pawn must be able to die, which is how it is removed when its player leaves.
function bool PreventDeath(Pawn Killed, Controller Killer, class<DamageType> Cause, vector HitLocation)
{
    return OPCommonBot(Killed.Controller) != None;
}

// Players

function bool NeedPlayers()
{
    return false;
}

function bool TooManyBots(Controller BotToRemove)
{
    return false;
}

function bool WantsAttacker()
{
    return Params.bHuman && NumPlayers == 0;
}

event PlayerController Login(string Portal, string Options, out string Error)
{
    if (!WantsAttacker())
        Options = "?SpectatorOnly=1" $ Options;
    return Super.Login(Portal, Options, Error);
}

event PostLogin(PlayerController NewPlayer)
{
    Super.PostLogin(NewPlayer);
    if (NewPlayer.PlayerReplicationInfo.bOnlySpectator && Learner != None)
    {
        NewPlayer.SetViewTarget(Learner.Pawn);
        NewPlayer.ClientSetViewTarget(Learner.Pawn);
        NewPlayer.ClientSetBehindView(true);
    }
}

function bool AllowBecomeActivePlayer(PlayerController Spectator)
{
    return WantsAttacker() && Super.AllowBecomeActivePlayer(Spectator);
}

function RestartPlayer(Controller Entrant)
{
    Super.RestartPlayer(Entrant);
    if (PlayerController(Entrant) != None && Entrant.Pawn != None)
    {
        Attacker = Entrant;
        if (Session != None)
            ResetPositions();
    }
}

function AddDefaultInventory(Pawn Body)
{
    local RocketLauncher Launcher;

    if (PlayerController(Body.Controller) == None)
        return;
    Body.CreateInventory("XWeapons.RocketLauncher");
    // Locked on, its rockets would home in, while the learner is told of a straight line.
    Launcher = RocketLauncher(Body.FindInventoryType(class'RocketLauncher'));
    if (Launcher != None)
        Launcher.LockRequiredTime = NEVER;
    Body.Controller.ClientSwitchToBestWeapon();
}

function Logout(Controller Exiting)
{
    if (Exiting == Attacker)
        Attacker = None;
    Super.Logout(Exiting);
}

defaultproperties
{
    GameName="Tickbridge dodge arena"
}
