// Shoots once in each interval. The seed alone decides the timing and aim of the shots.
class OPAttackerBot extends OPCommonBot;

var int DrawState;  // FRand cannot be seeded, so this is a generator of its own
var bool bLoaded;
var int ShotTime;
var float OffY;
var float OffZ;

function SeedAim(string Seed)
{
    local int i;

    for (i = 0; i < Len(Seed); i++)
        DrawState = Scramble(DrawState + Asc(Mid(Seed, i, 1)));
}

// Ints wrap round at 32 bits. "*=" would go through a float.
function int Scramble(int Bits)
{
    Bits = (Bits ^ (Bits >>> 16)) * 73244475;
    Bits = (Bits ^ (Bits >>> 16)) * 73244475;
    return Bits ^ (Bits >>> 16);
}

// From 0 up to 1.
function float Draw()
{
    DrawState += 1640531527;
    return float(Scramble(DrawState) >>> 8) / 16777216.0;
}

function PlanShot(int IntervalStart)
{
    ShootIfDue();  // the last shot, if it was put off to the very end of its interval
    bLoaded = true;
    ShotTime = IntervalStart + Params.Milliseconds(Draw() * Params.Jitter);
    OffY = (2 * Draw() - 1) * Params.Spread;
    OffZ = (2 * Draw() - 1) * Params.SpreadZ;
}

// Aims at where the learner stands, with no lead.
function ShootIfDue()
{
    local vector Aim;

    if (!bLoaded || !Game.HasCome(ShotTime))
        return;
    bLoaded = false;
    Aim = Game.Learner.Eye() + Game.Learner.ToTheRight() * OffY;
    if (Params.Short >= 0)
    {
        Aim += Game.Learner.Ahead() * Params.Short;
        Aim.Z = Game.Arena.LearnerSpot.Z;
    }
    Aim.Z += OffZ;
    Launch(Aim);
}

defaultproperties
{
}
