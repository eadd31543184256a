#include <stdio.h>

int main(void)
{
    puts("agent " AGENT_VERSION);
}
