// Makes a flat arena in any map that has enough open air, by laying a floor there.
class OPArena extends Info;

const MARGIN = 650.0;    // of floor behind the learner, who circles the attacker
const CLEARANCE = 200.0; // half the size of the box that probes for room
const SPOKES = 64;
const LIFT_STEP = 512;
const MAX_LIFT = 4096;
const HOVER = 2.2;       // a walking pawn's height above the floor
const USUAL_GRAVITY = 950.0;

var OPFloor Disc;
var float Radius;
var vector AttackerSpot;  // both on the floor
var vector LearnerSpot;

// Tries the spots above the map's path nodes, the only places known to be inside the world.
// Returns "", or what was wrong with the last spot that had room.
function string Build(float Distance)
{
    local NavigationPoint Node;
    local vector Centre;
    local int Lift;
    local string Flaw;

    Radius = Distance + MARGIN;
    Flaw = "This map has no open space" @ int(2 * Radius)
        @ "units across; choose a larger outdoor map or a shorter range.";
    for (Lift = LIFT_STEP; Lift <= MAX_LIFT; Lift += LIFT_STEP)
    {
        for (Node = Level.NavigationPointList; Node != None; Node = Node.nextNavigationPoint)
        {
            Centre = Node.Location + vect(0,0,1) * Lift;
            if (FastTrace(Centre, Node.Location) && IsOpen(Centre))
            {
                Flaw = LayFloor(Centre, Distance);
                if (Flaw == "")
                    return "";
                if (Disc != None)
                    Disc.Destroy();
            }
        }
    }
    return Flaw;
}

function string LayFloor(vector Centre, float Distance)
{
    // Clients are told the floor's place in whole units.
    Centre.Z = int(Centre.Z - CLEARANCE / 2);
    Disc = Spawn(class'OPFloor',,, Centre);
    if (Disc == None)
        return "The arena's floor could not be placed; choose another map.";
    Disc.SetCollisionSize(Radius, Disc.CollisionHeight);
    AttackerSpot = Disc.Location + vect(0,0,1) * Disc.CollisionHeight;
    LearnerSpot = AttackerSpot + vect(1,0,0) * Distance;
    return Problem();
}

function bool IsOpen(vector Centre)
{
    local vector Spoke, HitSpot, HitNormal;
    local int i;

    for (i = 0; i < SPOKES; i++)
    {
        Spoke.X = Radius * Cos(2 * Pi * i / SPOKES);
        Spoke.Y = Radius * Sin(2 * Pi * i / SPOKES);
        if (Trace(HitSpot, HitNormal, Centre + Spoke, Centre, false, vect(1,1,1) * CLEARANCE) != None)
            return false;
    }
    return true;
}

function string Problem()
{
    if (!HasFloor(AttackerSpot) || !HasFloor(LearnerSpot))
        return "The arena has no level floor under the players; choose another map.";
    if (!FastTrace(LearnerSpot + vect(0,0,80), AttackerSpot + vect(0,0,80)))
        return "The line of fire is blocked; choose another map.";
    if (Abs(Disc.PhysicsVolume.Gravity.Z + USUAL_GRAVITY) > 1)
        return "Gravity in the arena is not the usual; choose another map.";
    return "";
}

function bool HasFloor(vector Spot)
{
    local vector HitSpot, HitNormal;

    return Trace(HitSpot, HitNormal, Spot - vect(0,0,8), Spot + vect(0,0,80), false) == Disc;
}

function bool IsPastEdge(Pawn Body)
{
    local vector Offset;

    Offset = Body.Location - AttackerSpot;
    Offset.Z = 0;
    return VSize(Offset) >= Radius;
}

function bool HasSunk(Pawn Body)
{
    return Body.Location.Z < AttackerSpot.Z && !IsPastEdge(Body);
}

function bool Place(Pawn Body, vector Spot)
{
    Body.Velocity = vect(0,0,0);
    return Body.SetLocation(Spot + vect(0,0,1) * (Body.CollisionHeight + HOVER));
}

defaultproperties
{
}
