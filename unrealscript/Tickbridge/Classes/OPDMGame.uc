// Runs one experiment and exits. All that the package does in a frame starts from Tick below.
class OPDMGame extends xDeathMatch;

const FASTEST = 80.0;       // times the control period: the speed-up that 120 frames a second allow
const REPORT_EVERY = 20.0;  // real seconds

var OPParameters Params;
var OPArena Arena;
var OPSession Session;
var OPBot Learner;
var OPAttackerBot AttackerBot;  // None when a human attacks
var Controller Attacker;        // that bot, or the human who has joined

var bool bUnderWay;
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
    AddToPackageMap();  // a client needs OPFloor to stand on
}

function StartMatch()
{
    local string Problem;

    Super.StartMatch();
    Problem = Params.Problem();
    if (Problem == "")
    {
        Arena = Spawn(class'OPArena');
        Problem = Arena.Build(Params.Distance);
    }
    if (Problem == "" && !SpawnBots())
        Problem = "A bot could not be placed in the arena; choose another map.";
    if (Problem != "")
    {
        Fail(Problem);
        return;
    }
    Session = Spawn(class'OPSession');
    Session.Setup(Self);
    Announce("ready", "The arena is built.");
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
    bUnderWay = true;
    Period = Max(1, Params.Milliseconds(PeriodSeconds));
    // SetGameSpeed would run a tenth faster than asked, and save the speed to the ini file.
    Level.TimeDilation = FMin(Params.Speedup, FMax(1, FASTEST * PeriodSeconds));
    if (Level.TimeDilation < Params.Speedup - 0.01)
        Announce("note", "The speed is held to" @ Level.TimeDilation $ ", the most for this controller.");
    if (AttackerBot != None)
        AttackerBot.SeedAim(Params.Seed);
}

function Finish(string Result)
{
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
    if (Session == None || bStopped)
        return;
    SinceReport += DeltaTime / Level.TimeDilation;
    if (SinceReport > REPORT_EVERY)
    {
        SinceReport = 0;
        Announce("clock", (Now / 1000) @ "s");
    }
    Session.Update(DeltaTime / Level.TimeDilation);
    Learner.WatchRockets();
    if (Session.bWelcomed && !Session.bLeaving && Attacker != None && Attacker.Pawn != None)
        PlayFrame(DeltaTime);
    else
        Learner.StandStill();
}

function PlayFrame(float DeltaTime)
{
    Remainder += DeltaTime * 1000;
    FrameSpan = int(Remainder);
    Remainder -= FrameSpan;

    Learner.Face(Attacker.Pawn);
    if (HasCome(NextTick))
    {
        if (NextTick >= Params.Milliseconds(Params.Duration))
        {
            Session.SendBye();
            return;
        }
        Learner.SendTick();
        // Ticks that a long frame has passed over are left out, not sent in a rush.
        while (HasCome(NextTick))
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
    if (!Arena.Holds(Learner.Pawn) || !Arena.Holds(Attacker.Pawn))
        ResetPositions();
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

function ResetPositions()
{
    Arena.Place(Learner.Pawn, Arena.LearnerSpot);
    Arena.Place(Attacker.Pawn, Arena.AttackerSpot);
    Attacker.ClientSetRotation(rotator(Arena.LearnerSpot - Arena.AttackerSpot));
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
        ResetPositions();
    }
}

function AddDefaultInventory(Pawn Body)
{
    if (PlayerController(Body.Controller) == None)
        return;
    Body.CreateInventory("XWeapons.RocketLauncher");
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
