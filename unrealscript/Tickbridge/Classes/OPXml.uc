// As much XML as the tick protocol needs. It reads the daemon's spelling, not any other.
class OPXml extends Object;

// An attribute with its leading space, or nothing if the value is empty.
function string Attribute(string Key, string Value)
{
    if (Value == "")
        return "";
    Value = Repl(Repl(Repl(Value, "&", "&amp;"), "<", "&lt;"), "\"", "&quot;");
    return " " $ Key $ "=\"" $ Value $ "\"";
}

// The engine's own conversion keeps only two decimals.
function string Decimal(float Value)
{
    if (Value < 0)
        return "-" $ Decimal(-Value);
    return Thousandths(int(FMin(Value, 1000000) * 1000 + 0.5));
}

function string Thousandths(int Amount)
{
    return (Amount / 1000) $ "." $ Right("00" $ Amount, 3);
}

function bool IsElement(string Line, string Element)
{
    return Left(Line, Len(Element) + 2) == ("<" $ Element $ " ");
}

function string ValueOf(string Line, string Key)
{
    return Between(Line, " " $ Key $ "=\"", "\"");
}

function string TextOf(string Line)
{
    return Between(Line, ">", "<");
}

function string Between(string Text, string Opening, string Closing)
{
    if (InStr(Text, Opening) < 0)
        return "";
    Text = Mid(Text, InStr(Text, Opening) + Len(Opening));
    Text = Left(Text, InStr(Text, Closing));
    return Repl(Repl(Repl(Repl(Text, "&quot;", "\""), "&lt;", "<"), "&gt;", ">"), "&amp;", "&");
}

defaultproperties
{
}
