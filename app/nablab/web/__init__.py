"""The asyncio process: who may connect, and what each socket is sent. It never computes."""
