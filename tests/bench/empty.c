/* The floor for start-up and exit. */
int main(void)
{
    return 0;
}
