// The learner's body: reports what it senses on each tick, and holds the action that comes back.
class OPBot extends OPCommonBot;

const ACT_IDLE = 0;
const ACT_RIGHT = 1;
const ACT_LEFT = 2;
const ACT_FORWARD = 3;
const ACT_BACK = 4;
const ACT_JUMP = 5;
const ACT_DUCK = 6;
const ACT_FIRE = 7;
const ACT_COUNT = 8;

const START_HEALTH = 100000;
const REFIRE = 900;  // milliseconds, as the rocket launcher takes

var OPXml Xml;
var string ActionNames[8];
var int HeldAction;
var int HeldFor[8];   // milliseconds of each action since the last tick
var bool bAnswered;   // since the last tick
var int ReloadedAt;

var int Wounds;              // damage since the last tick
var array<int> Healths;      // one for each tick still to be reported, the oldest first
var int Shots;
var array<Projectile> Rockets;  // the opponent's that still fly, the oldest first

function Setup(OPDMGame TheGame)
{
    Super.Setup(TheGame);
    Xml = new class'OPXml';
    while (Healths.Length <= Params.LatePenalty)
        Healths[Healths.Length] = START_HEALTH;
}

// Sensing

// ReceiveProjectileWarning will not do: it misses every shot of a human's that is aimed wide.
function WatchRockets()
{
    local Projectile Rocket;
    local int i;

    for (i = Rockets.Length - 1; i >= 0; i--)
    {
        if (Rockets[i] == None || Rockets[i].bDeleteMe)
            Rockets.Remove(i, 1);
    }
    foreach DynamicActors(class'Projectile', Rocket)
    {
        if (Rocket.Instigator != Pawn && !IsWatched(Rocket))
        {
            Rockets[Rockets.Length] = Rocket;
            Shots++;
        }
    }
}

function bool IsWatched(Projectile Rocket)
{
    local int i;

    for (i = 0; i < Rockets.Length; i++)
    {
        if (Rockets[i] == Rocket)
            return true;
    }
    return false;
}

function SendTick()
{
    local string Line;

    Line = Xml.Attribute("time", Xml.Thousandths(Game.Now));
    Line $= Xml.Attribute("shots", string(Shots));
    Line $= Xml.Attribute("did", ActionNames[TakeLongestHeld()]);
    Line $= Xml.Attribute("health", string(TakeHealth()));
    Line $= Xml.Attribute("vz", Xml.Decimal(Pawn.Velocity.Z));
    Line $= Xml.Attribute("crouching", string(int(Pawn.bIsCrouched)));
    Line $= Xml.Attribute("jumping", string(int(Pawn.Physics == PHYS_Falling)));
    // A human's rocket may be on its way and yet threaten nothing. It is scored when it lands.
    if (Params.bHuman && Rockets.Length > 0)
        Line $= Xml.Attribute("flying", string(Rockets.Length));
    if (!bAnswered)
        HeldAction = ACT_IDLE;
    bAnswered = false;
    Game.Session.SendTick(Line $ DescribeThreat());
}

function int TakeLongestHeld()
{
    local int i, Longest;

    for (i = 1; i < ACT_COUNT; i++)
    {
        if (HeldFor[i] > HeldFor[Longest])
            Longest = i;
    }
    for (i = 0; i < ACT_COUNT; i++)
        HeldFor[i] = 0;
    return Longest;
}

function int TakeHealth()
{
    if (Params.HealAfter >= 0 && Game.Now > Params.Milliseconds(Params.HealAfter))
        Wounds = -Wounds;
    Healths[Params.LatePenalty + 1] = Healths[Params.LatePenalty] - Wounds;
    Healths.Remove(0, 1);
    Wounds = 0;
    return Healths[0];
}

// When and where the newest approaching rocket will cross the collision plane, which stands
// upright through the learner's eye and faces the opponent.
function string DescribeThreat()
{
    local vector Offset;
    local float Gap, Closing, Seconds;
    local int i;

    for (i = Rockets.Length - 1; i >= 0; i--)
    {
        Offset = Rockets[i].Location - Eye();
        Gap = Offset dot Ahead();
        Closing = -(Rockets[i].Velocity dot Ahead());
        if (Gap > 0 && Closing > 0)
        {
            Seconds = Gap / Closing;
            Offset += Rockets[i].Velocity * Seconds;
            return Xml.Attribute("t", Xml.Decimal(Seconds))
                $ Xml.Attribute("y", Xml.Decimal(Offset dot ToTheRight()))
                $ Xml.Attribute("z", Xml.Decimal(Offset.Z));
        }
    }
    return "";
}

// Acting

function Obey(string ActionName)
{
    local int i;

    bAnswered = true;
    for (i = 0; i < ACT_COUNT; i++)
    {
        if (ActionNames[i] == ActionName)
            HeldAction = i;
    }
}

function StandStill()
{
    HeldAction = ACT_IDLE;
    Perform(0);
}

// Holds the action for a frame of this many milliseconds.
function Perform(int Span)
{
    HeldFor[HeldAction] += Span;
    Pawn.DesiredSpeed = 1;
    Pawn.Acceleration = Heading() * Pawn.AccelRate;
    Pawn.ShouldCrouch(HeldAction == ACT_DUCK);
    // In the air, DoJump would make a double jump.
    if (HeldAction == ACT_JUMP && Pawn.Physics == PHYS_Walking)
        Pawn.DoJump(false);
    if (HeldAction == ACT_FIRE && Game.HasCome(ReloadedAt))
    {
        ReloadedAt = Game.Now + REFIRE;
        Launch(EyeOf(Opponent));
    }
}

function vector Heading()
{
    if (HeldAction == ACT_RIGHT)
        return ToTheRight();
    if (HeldAction == ACT_LEFT)
        return -ToTheRight();
    if (HeldAction == ACT_FORWARD)
        return Ahead();
    if (HeldAction == ACT_BACK)
        return -Ahead();
    return vect(0,0,0);
}

defaultproperties
{
    ActionNames(0)="idle"
    ActionNames(1)="right"
    ActionNames(2)="left"
    ActionNames(3)="forward"
    ActionNames(4)="back"
    ActionNames(5)="jump"
    ActionNames(6)="duck"
    ActionNames(7)="fire"
}
