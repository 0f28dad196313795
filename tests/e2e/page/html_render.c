/* Functions and lines for a scripted recording. It is never run. */

void shade(void)
{
}

void render(void)
{
    shade();
    shade();
}

void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    render();
}

void worker(void)
{
    shade();
}

int main(void)
{
    descend(60);
    render();
    return 0;
}
