// Right: no leak, though libstdc++ keeps a reserve for exceptions; with an argument, 10 bytes.
char *volatile kept;

int main(int count, char **)
{
    kept = new char[100];
    delete[] kept;
    if (count > 1)
        kept = new char[10];
}
